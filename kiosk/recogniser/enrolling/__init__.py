"""Self-enrolment, as far as it needs the camera: reading QR codes, and taking the pictures."""
