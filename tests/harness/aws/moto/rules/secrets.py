"""Secrets Manager. A secret in its recovery window counts as gone."""

from services import Service

secrets = Service(
    "secretsmanager",
    inventory=lambda backend: (f"secret {each.name}" for each in backend.secrets.values() if not each.is_deleted()),
)
