"""The graphical interface: the only package that imports Qt. Domain logic belongs in the packages below it."""
