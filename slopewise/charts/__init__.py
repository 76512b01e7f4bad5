"""Small SVG charts with real text, so that the viewer's fonts draw any script."""
