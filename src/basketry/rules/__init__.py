"""Association rules: finding them, measuring them and acting on them."""
