"""The HTTP gateway: it validates, stores the upload, records a job and answers. It runs no vision code."""
