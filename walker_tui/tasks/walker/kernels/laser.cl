// The beam that chases the hull. `LaserChase` in wrappers.py is its twin on Box2D.

#if LASER
INLINE void reset_beam(__global Beam *beam, mask chosen, real hull_x) {
    beam->x = where(chosen, hull_x - LASER_RANGE, beam->x);
    beam->age = chosen ? (whole)0 : beam->age;
}

// Returns the lanes that it caught.
INLINE mask chase(__global Beam *beam, real hull_x) {
    beam->age += 1;
    real moves = to_real(beam->age - LASER_ACTIVATE_AFTER);
    real speed = LASER_SPEED + LASER_ACCELERATION * (moves - 1.0f);
    beam->x = where(moves > 0.0f, beam->x + speed, hull_x - LASER_RANGE);
    return beam->x >= hull_x;
}
#endif
