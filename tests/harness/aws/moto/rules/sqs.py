"""SQS, for the custom type in the docs."""

from services import Service

sqs = Service("sqs", inventory=lambda backend: (f"queue {name}" for name in backend.queues))
