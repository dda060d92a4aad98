"""Rules for ops that ordinary models seldom have. Each runs as a step of its own, only if its ops are there."""
