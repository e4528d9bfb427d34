"""Writing runs out for other programs and people: the HTML report, its SVG charts, and CSV."""
