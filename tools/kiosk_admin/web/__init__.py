"""The office's pages. They parse a request, call an operation, and render the answer."""
