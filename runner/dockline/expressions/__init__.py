"""CEL expressions: compiling them, evaluating them, and saying which values decided them."""
