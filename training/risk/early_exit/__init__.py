"""The bundled risk model's early exit: a small network that learns to foretell the full one."""
