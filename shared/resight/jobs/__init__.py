"""Jobs: their records, the steps that carry them out, and the Celery app that delivers those steps."""
