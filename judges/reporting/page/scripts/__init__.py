"""The page's JavaScript. build.py joins the files into one script."""
