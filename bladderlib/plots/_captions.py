"""The title and caption of each figure, by its number in the thesis."""

CAPTIONS = {
    "1.1": (
        "A hanging cloth from catenaries",
        "The first stage of Weil's method. Catenaries join the points where the cloth is held, "
        "and further ones hang between those. No force is computed.",
    ),
    "1.2": (
        "Provot's three kinds of spring",
        "Structural springs join neighbours, shear springs cross each cell, and bend springs skip "
        "a node. Bend springs are straight; they are drawn as arcs so that they can be seen.",
    ),
    "1.3": (
        "A triangle's deformation",
        "After Baraff and Witkin. The arrows are two unit directions of the cloth and their "
        "images. Their lengths measure stretch and their angle measures shear, whatever the "
        "rotation.",
    ),
    "1.4": (
        "Rigid triangles joined at their edge midpoints",
        "After English and Bridson. Joined only at the dots, the triangles can follow a bend that "
        "crosses all their edges, and none stretches. Gaps open at their corners instead.",
    ),
    "1.5": (
        "The force bed",
        "Twenty-eight units under a 70 kg body, each set to lower the peak pressure. The bladders "
        "have the prototype's size; their shape and rubber, and the platforms, are ours.",
    ),
    "1.6": (
        "Moving an object without grasping it",
        "A unit lifts a ball, tilts under feedback to roll it to a target, and lets out air to "
        "cradle a heavier one. The wall is the rubber fitted to the scans; the platform is ours.",
    ),
    "2.1": (
        "A mass on a spring and damper",
        "The element that the whole model is made of. The spring pulls with k(q − L₀) and the "
        "damper with c·dq/dt.",
    ),
    "2.2": (
        "The springs on one node",
        "A node inside a face has four springs of each family, each with a damper beside it. Bend "
        "springs are straight; they are drawn as arcs so that they can be seen.",
    ),
    "2.3": (
        "The numbered net and its box",
        "Nodes are numbered from 1, as in the thesis: the top row by row, then each wall column "
        "by column. A node on an upright edge appears twice in the net. Red nodes are fixed to "
        "the plate.",
    ),
    "3.1": (
        "One unit of the bed",
        "Three lead-screw actuators with ball-joint rod ends carry the plate, and the plate "
        "carries the bladder. Only the bladder's dimensions are the thesis's.",
    ),
    "3.2": (
        "The silicone bladder",
        "A cast box whose open bottom is sealed to an aluminium plate, with a lattice of white "
        "dots centred on its top. Drawn undeformed.",
    ),
    "3.3": (
        "The camera rig",
        "A RealSense D435 looks straight down on the dots. The lines mark the colour camera's "
        "field of view. The frame's dimensions are ours.",
    ),
    "3.4": (
        "Black marks and white marks",
        "A corner of the top face, as the D435 would see it. The thesis shows photographs; these "
        "are rendered from the scan at 101 kPa, and the silicone's shade is ours.",
    ),
    "3.5": (
        "The dots, found",
        "Each ring is a dot that was found and given a row and a column. The images are rendered "
        "from the two scans, since the thesis's own were not published. Pressures are absolute.",
    ),
    "4.1": (
        "The earlier model: a sheet with fixed edges",
        "Structural springs alone, on the top face alone. It sags and it bulges, but its edges "
        "cannot move, and the prototype's do.",
    ),
    "4.2": (
        "Collapse with structural springs alone",
        "Table A.1 keeps the dampers of the missing springs, so that box only creeps. With those "
        "dampers off as well it falls in, as the thesis shows. The model has no contact with its "
        "plate.",
    ),
    "4.3": (
        "Repeatability",
        "Each dot's standard deviation over repeated scans. The thesis's repeats were never "
        "published: these are made from its two scans and their own scatter, and show the method, "
        "not the rig.",
    ),
    "4.4": (
        "The top surface as the pressure rises",
        "Pressures are absolute. Only the scans at 101 and 132 kPa were published. The other two "
        "are interpolated between them in proportion to the pressure, which is an assumption.",
    ),
    "4.5": (
        "The energy check",
        "Kinetic energy less the work of all forces, through case A.3. An exact solution would "
        "give zero throughout.",
    ),
    "4.6": (
        "Concave top edges",
        "From above, the edges of the inflated top bow inward (shaded) from the lines between its "
        "corners. The simulated dots are the same material points as the measured ones.",
    ),
    "4.7": (
        "With shear and bend springs the box stands",
        "Case A.2: the box settles under its own weight, with no pressure. The top's centre is "
        "still sinking at one second.",
    ),
    "4.8": (
        "The whole mesh, pillowing",
        "The end of case A.3. The faces bulge and the edges between them draw in.",
    ),
    "4.9": (
        "Deflated, from the side",
        "The thesis sets the model beside a photograph. Here the scan at 101 kPa stands in for "
        "it. The camera saw only the top, so the walls have nothing to be compared with.",
    ),
    "4.10": (
        "Inflated, from the side",
        "The end of case A.3, with the scan at 132 kPa laid on it. The camera saw only the top, "
        "so the walls have nothing to be compared with.",
    ),
    "4.11": (
        "Deflated: the scan on the model",
        "The scan at 101 kPa, rigidly posed on the thesis's model at no pressure (top row), and on "
        "a fitted rubber shell. A dot that is hidden from above shows from below.",
    ),
    "4.12": (
        "A match, at a far lower pressure",
        "The scan at 132 kPa, rigidly posed on the thesis's model at its hand-picked pressure, "
        "which is a small fraction of the recorded one (top row), and on a fitted rubber shell.",
    ),
    "4.13": (
        "The mismatch at the recorded pressure",
        "The scan at 132 kPa, with the thesis's model at that same pressure (top row) and a fitted "
        "rubber shell. One pose serves this scan and the deflated one, as the camera did not move.",
    ),
}
