"""What the meshers need from the operating system. The set-up script reads this file before anything is installed."""

# gmsh links its GUI, so it needs these Debian packages even on a machine with no screen.
GMSH_PACKAGES = (
    "libglu1-mesa libgl1 libxrender1 libxcursor1 libxfixes3 libxext6 libxft2 libfontconfig1 libxinerama1 "
    "libx11-6 libgomp1"
)
