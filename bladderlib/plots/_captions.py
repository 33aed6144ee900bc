"""The title and caption of each figure, by its number in the thesis."""

CAPTIONS = {
    "1.1": (
        "A hanging cloth by Weil's two stages",
        "A square cloth hangs from two pegs (orange); the lines are some of its threads. First its "
        "rows are hung as catenaries. Then its points are nudged until their distances are those "
        "of the flat cloth, which makes the folds. No force is computed.",
    ),
    "1.2": (
        "Provot's three kinds of spring",
        "Each dot is a mass. Structural springs join neighbours, shear springs cross each cell, "
        "and bend springs skip a mass. Bend springs are straight, and are drawn as arcs so that "
        "they can be seen.",
    ),
    "1.3": (
        "A triangle's deformation",
        "After Baraff and Witkin. The triangle ijk is stretched, sheared and rotated, and carries "
        "with it two arrows, u and v, that are printed on the cloth. Their new lengths measure the "
        "stretch and the angle between them the shear, whatever the rotation.",
    ),
    "1.4": (
        "Pivoting triangles, and the smooth result",
        "After English and Bridson. Joined only at the midpoints of their edges (orange), rigid "
        "triangles wrap a cylinder (not drawn) without stretching, and gaps open at their corners. "
        "The second panel is a smooth surface through the same joints, at the same scale.",
    ),
    "1.5": (
        "The force bed",
        "Above, a patient lies on 28 units. Those under the body are set in height, tilt and air "
        "pressure to move load off the bony sites. The person is drawn over a jointed body of "
        "spheres, and the sheet that spans the gaps is left out. Below is the pressure on each "
        "50 mm square, on this bed and on foam, with the outlines of the body (black) and the "
        "units (grey), the sites (white dots) and a ring round the peak. The bed and the patient "
        "are ours, and the model is not validated for clinical use.",
    ),
    "1.6": (
        "Moving an object, and controlling the pressure on it",
        "Feedback tilts the plate to roll a 10 g ball across the 300 mm bladder (a); its path from "
        "above has a dot every half second (c). Feedback lets out air under a 1 kg ball (b), until "
        "the peak pressure on it falls to the set point (d). The rubber is like that fitted to "
        "the scans; the platform and the controllers are ours.",
    ),
    "2.1": (
        "A mass on a spring and damper",
        "The element that the whole model is made of. N₁ is a unit vector fixed to the ground, and "
        "q is the mass's distance from the wall along it. The spring pulls back with k(q − L₀), "
        "and the damper with c·dq/dt.",
    ),
    "2.2": (
        "The springs on one node",
        "The top face from above; each dot is a node. One well inside a face (the large dot) has "
        "four springs of each family, each with a damper (not drawn). Bend springs are straight, "
        "and are drawn as arcs so that they can be seen.",
    ),
    "2.3": (
        "The numbered net and its box",
        "Nodes are numbered as in the thesis's program: the top (blue) row by row, then the walls "
        "(grey) column by column. Lines are structural springs, and orange nodes are fixed to the "
        "plate. A node on an upright edge appears twice in the net; the box hides its two far "
        "walls.",
    ),
    "3.1": (
        "One unit of the bed",
        "Three actuators, each a motor, a worm gear and a lead screw, lift and tilt the plate "
        "through ball joints. The plate carries the bladder, whose slightly inflated shape is "
        "simulated. Only the bladder's dimensions are the thesis's.",
    ),
    "3.2": (
        "The silicone bladder",
        "A cast box whose open bottom is sealed to an aluminium plate. The white dots on its top "
        "are what the camera follows. It is drawn undeformed.",
    ),
    "3.3": (
        "The camera rig",
        "A depth camera looks straight down on the dots, of which only some are drawn; amber lines "
        "bound its colour picture. A compressor fills the bladder, a valve lets air out, and a "
        "transducer reports the pressure to the computer through a microcontroller. The parts are "
        "those that the thesis names; their sizes and layout are ours.",
    ),
    "3.4": (
        "Black marks and white marks",
        "A corner of the top face with each ink, and the grey level along one row of dots. White "
        "dots stand far above the silicone, and black ones barely below it. The pictures are drawn "
        "from the scan at 101 kPa, and the silicone's dark shade is our assumption.",
    ),
    "3.5": (
        "The dots, found",
        "Each ring is a dot that was found and given a row and a column. The outline pillows: its "
        "edges bow inward from the straight line between the corner dots (dashed). The pictures "
        "are drawn from the two scans, whose pressures are absolute.",
    ),
    "4.1": (
        "The earlier model: a sheet with fixed edges",
        "The top face alone, made of structural springs, with no pressure and with some. It sags "
        "(blue) and it bulges (orange), but its edges cannot move, and the prototype's do.",
    ),
    "4.2": (
        "Collapse with structural springs alone",
        "With no shear or bend springs, the box falls in a heap on its plate. The curves compare "
        "that with a box of all three families, both lightly damped, and with Table A.1, which "
        "only creeps because it keeps the heavy dampers of the missing springs.",
    ),
    "4.3": (
        "Repeatability",
        "Each square is one dot's standard deviation over five scans; 132 kPa has only two, so it "
        "is more speckled. The spread is about 1 mm everywhere, where the thesis reports under "
        "10⁻⁶ m, which we read as a variance of 10⁻⁶ m², or (1 mm)². Its repeats were never "
        "published: these are made from its two scans and their scatter, so they show the method, "
        "and not the rig.",
    ),
    "4.4": (
        "The top surface as the pressure rises",
        "Cuts through the middle, and the whole surfaces coloured by height above the deflated "
        "rim; pressures are absolute. Only 101 and 132 kPa were published. The other two are "
        "blends of those, each with the share of the rise that the thesis's model has by then.",
    ),
    "4.5": (
        "The energy check",
        "Above, the work of the air as the bladder inflates in steps, and the forms of energy that "
        "it becomes. Below, on a scale about a hundred million times finer, the kinetic energy "
        "less the work of all forces, which an exact solution would keep at zero.",
    ),
    "4.6": (
        "Concave top edges",
        "From above, the edges of the inflated top bow inward (yellow) from the straight lines "
        "between its corners, in the prototype and in the model, though the model's pressure is "
        "far lower. Each simulated dot is the same point of the silicone as a measured one.",
    ),
    "4.7": (
        "With shear and bend springs the box stands",
        "The box settles under its own weight, with no pressure (Table A.2). The top sags (blue), "
        "the walls bow out, and the motion dies away, though not quite within the one second that "
        "the thesis reports.",
    ),
    "4.8": (
        "The whole mesh, pillowing",
        "Every node and spring, at the end of the inflation of Table A.3. The faces bulge, and the "
        "edges between them draw in. Bend springs are straight, and are drawn as arcs so that they "
        "can be seen.",
    ),
    "4.9": (
        "Deflated, from the side",
        "The model's near wall, with black edges. The blue line is the model's cut through the "
        "middle, and the dots are the scan's middle row, which stands in for the thesis's "
        "photograph. Both tops sag, the real one more. The camera did not see the walls or the "
        "plate, so the scan is moved onto the model: compare shapes, and not heights.",
    ),
    "4.10": (
        "Inflated, from the side",
        "As Fig. 4.9, and at its scale, with the bladder inflated. The walls bulge, and the "
        "model's dome follows the scan's, though at a far lower pressure than was recorded. This "
        "scan is moved onto the model on its own, which hides that the real top rose further.",
    ),
    "4.11": (
        "Deflated: the scan on the model",
        "The scan at 101 kPa absolute on the thesis's model with no pressure; pale dots lie behind "
        "the surface. The maps give each dot's height error, for that model and for a fitted "
        "rubber wall, with the scan aligned to each. Blue means that the real top sags lower than "
        "the model.",
    ),
    "4.12": (
        "A match, at a far lower pressure",
        "The dots of the inflated scan (132 kPa absolute) on the thesis's model, at a small "
        "fraction of that pressure; pale dots lie just under the surface. Below are cuts through "
        "the middle of that model and of a rubber wall whose pressure is fitted. Their titles give "
        "the RMS height error of all the dots, with this scan alone aligned to each model.",
    ),
    "4.13": (
        "The mismatch at the recorded pressure",
        "The scan at 132 kPa absolute, from the top and the side, on the thesis's model with that "
        "pressure commanded, and on a rubber wall at its fitted pressure. The titles give gauge "
        "pressures; in the thesis's model the air's own pressure falls as the bladder swells. "
        "Black lines are the model's edges, and the side views show the middle row of dots. The "
        "scan's height above the plate was not measured, so it and the deflated scan are aligned "
        "together to each model.",
    ),
}
