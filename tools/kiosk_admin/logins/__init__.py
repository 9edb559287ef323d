"""Who may use the office's pages: logins, one-time links and sessions."""
