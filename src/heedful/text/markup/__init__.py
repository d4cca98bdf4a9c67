"""HTML, BBCode and Markdown, removed so that each character keeps its place in the original."""
