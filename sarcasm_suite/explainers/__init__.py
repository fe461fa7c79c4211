"""An LLM as the explainer, and the cache that keeps any explainer's answers."""
