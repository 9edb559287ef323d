"""Invitations to enrol at a door, and the enrolments that wait for approval."""
