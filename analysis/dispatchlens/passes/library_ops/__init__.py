"""Rules for ops that ordinary models seldom have. Each is a step that runs only if its ops are there."""
