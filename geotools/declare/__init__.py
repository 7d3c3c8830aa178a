"""What a tool and a parameter are. This package needs the standard library alone."""
