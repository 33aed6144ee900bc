"""What a wall is made of: springs, or a shell of rubber.

`Springs` is the thesis's cloth, whose constants belong to one mesh. A `Shell` is a continuous
sheet, with a thickness and a law of stress against stretch that hold on any mesh.
"""
