"""The bundled risk model: large teachers learn our labels, and a small network learns from the teachers."""
