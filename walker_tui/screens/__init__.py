"""The screens of the app, their widgets and the stylesheet."""
