import skpacbayes

project = "skpacbayes"
release = skpacbayes.__version__
extensions = [
    "myst_parser",
    "numpydoc",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx_gallery.gen_gallery",
]
exclude_patterns = ["_build", "examples", "tables"]
default_role = "literal"
myst_heading_anchors = 3
templates_path = ["templates"]

autodoc_typehints = "none"
numpydoc_show_class_members = False
sphinx_gallery_conf = {
    "examples_dirs": "examples",
    "gallery_dirs": "gallery",
    "download_all_examples": False,
    "write_computation_times": False,
}

html_theme = "alabaster"
html_theme_options = {"page_width": "1280px", "body_max_width": "none"}
html_show_copyright = False
