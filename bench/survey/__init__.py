"""Times every path through the product, each beside its floor or a native peer."""
