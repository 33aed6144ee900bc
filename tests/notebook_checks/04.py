# The drawing's distance and spacing are those of the real scan.
assert abs(depth - DISTANCE) < 0.01
assert abs(scan.spacing - PITCH) < 0.0003

# The pinhole model: all the dots fit, until the camera is nearer than the exercise's answer.
assert project(0, 0, DISTANCE) == (WIDTH / 2, HEIGHT / 2)
assert in_view(*project(x, y, DISTANCE)).all()
assert in_view(*project(x, y, 1.001 * closest)).all()
assert not in_view(*project(x, y, 0.999 * closest)).all()
assert 1.5 < DISTANCE / closest < 1.6
