// Answers each query by reading one value from the current forecast file.
#include <netcdf.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { HOURS = 48, QUANTITIES = 4 };
static const char* const quantities[QUANTITIES] = {"temperature", "pressure", "humidity", "wind"};

static void check(int status) {
    if (status != NC_NOERR) {
        fprintf(stderr, "%s\n", nc_strerror(status));
        exit(1);
    }
}

static void publish(void) {
    int file, hours, variable;
    float values[HOURS] = {0};
    check(nc_create("forecast.nc", NC_NETCDF4, &file));
    check(nc_def_dim(file, "hour", HOURS, &hours));
    for (int i = 0; i < QUANTITIES; i++) {
        check(nc_def_var(file, quantities[i], NC_FLOAT, 1, &hours, &variable));
        check(nc_put_var_float(file, variable, values));
    }
    check(nc_close(file));
}

static float look_up(const char* quantity, size_t hour) {
    int file, variable;
    float value;
    check(nc_open("forecast.nc", NC_NOWRITE, &file));
    check(nc_inq_varid(file, quantity, &variable));
    check(nc_get_var1_float(file, variable, &hour, &value));
    check(nc_close(file));
    return value;
}

int main(void) {
    publish();
    size_t query = 0;
    for (time_t end = time(NULL) + atoi(getenv("SECS")); time(NULL) < end; usleep(50000))
        for (int i = 0; i < 3; i++, query++)
            look_up(quantities[query % QUANTITIES], query % HOURS);
}
