// Tests whether each vehicle's track touches the depot's gate. A receiver without a fix reports NaN.
#include <geos_c.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static GEOSGeometry* track_of(long vehicle) {
    GEOSCoordSequence* points = GEOSCoordSeq_create(2, 2);
    GEOSCoordSeq_setXY(points, 0, 0, 0);
    GEOSCoordSeq_setXY(points, 1, 1, vehicle % 2 ? NAN : vehicle % 90);
    return GEOSGeom_createLineString(points);
}

static int passes(const GEOSGeometry* gate, long vehicle) {
    GEOSGeometry* track = track_of(vehicle);
    const GEOSPreparedGeometry* prepared = GEOSPrepare(track);
    int result = GEOSPreparedTouches(prepared, gate);
    GEOSPreparedGeom_destroy(prepared);
    GEOSGeom_destroy(track);
    return result == 1;
}

int main(void) {
    initGEOS(NULL, NULL);
    GEOSGeometry* gate = GEOSGeom_createPointFromXY(0, 0);
    long vehicle = 0;
    for (time_t end = time(NULL) + atoi(getenv("SECS")); time(NULL) < end; usleep(50000))
        for (int i = 0; i < 120; i++)
            passes(gate, ++vehicle);
    GEOSGeom_destroy(gate);
    finishGEOS();
}
