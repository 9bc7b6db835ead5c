/* runtime/filters/filters.c: `blur` and `prefilter`, each as symmetric weights along every axis.
 *
 * A prefilter is usually recursive. But its response dies away below rounding within 13 samples
 * for bspln3 in floats, so it can share the Gaussian's loops, and a NaN spoils only what is near.
 */
#include "runtime/filters/passes.h"

#include <float.h>
#include <math.h>

/* The weight at each distance, but for a factor. It is a Gaussian, or a sum of two exponentials. */
typedef struct {
    double radius; /* a whole number, which may be vast */
    double spread; /* of a Gaussian, in samples; otherwise 0 */
    double poles[2], gains[2];
} Response;

static double weight_at(const Response *r, double distance)
{
    if (r->spread > 0)
        return exp(-0.5 * (distance / r->spread) * (distance / r->spread));
    return r->gains[0] * pow(r->poles[0], distance) + r->gains[1] * pow(r->poles[1], distance);
}

/* The running sum of a Gaussian, up to half a step short of `x`: by Euler and Maclaurin's formula,
 * its integral and then terms in its first and third derivatives. */
static double gaussian_sum_below(const Response *r, double x, double step)
{
    const double h = step / r->spread, u = x / r->spread - h / 2;
    return sqrt(M_PI / 2) * erf(u * M_SQRT1_2) / h +
           exp(-0.5 * u * u) * u * (h / 24 + (3 - u * u) * h * h * h * 7 / 5760);
}

/* The sum of the weights at `first` and at each `step` after it. */
static double sum_from(const Response *r, double first, double step)
{
    enum { MANY = 256 }; /* terms, from which the formula is good to a double's precision */
    const double terms = floor((r->radius - first) / step) + 1;
    if (terms > MANY)
        return gaussian_sum_below(r, first + terms * step, step) -
               gaussian_sum_below(r, first, step);
    double sum = 0;
    for (int i = (int)terms - 1; i >= 0; i--)
        sum += weight_at(r, first + i * step);
    return sum;
}

/* ---- Folding a long response onto an axis ---- */

/* Beyond this distance an axis has no samples to offer that a nearer tap does not reach. */
static int64_t reach(Border border, int64_t size)
{
    return size == 1 && border != BORDER_CONSTANT ? 0 : border == BORDER_WRAP ? size / 2 : size;
}

static double folded_weight(const Response *r, Border border, int64_t size, int64_t k)
{
    if (border != BORDER_WRAP && border != BORDER_MIRROR)
        return k < size ? weight_at(r, (double)k) : sum_from(r, (double)k, 1);
    const int64_t period = border == BORDER_WRAP ? size : 2 * size;
    const double ahead = sum_from(r, (double)k, (double)period);
    return 2 * k == period ? ahead : ahead + sum_from(r, (double)(period - k), (double)period);
}

static void find_weights(RtWorld *world, double *weights, int64_t radius, const Response *r,
                         Border border, int64_t size)
{
    double sum = 0;
    for (int64_t k = radius; k >= 0; k--) {
        world_check_halt(world);
        weights[k] = folded_weight(r, border, size, k);
        sum += k > 0 ? 2 * weights[k] : weights[k];
    }
    for (int64_t k = 0; k <= radius; k++)
        weights[k] /= sum;
}

static const RtImage *apply(RtWorld *world, int line, Filter filter, const Response *responses,
                            const RtConvolver *convolver)
{
    const RtImage *image = filter.from;
    int64_t count = 0;
    for (int axis = 0; axis < MAX_DIM; axis++) {
        const double most = axis < image->dim ? (double)reach(filter.border, image->size[axis]) : 0;
        filter.taps[axis].radius = (int64_t)fmin(responses[axis].radius, most);
        count += filter.taps[axis].radius + 1;
    }
    filter.to = world_new_image(world, line, image, image->components);
    double *weights =
        worker_resize(&world->host, &world->filter_weights, (size_t)count * sizeof *weights);
    for (int axis = 0; axis < MAX_DIM; axis++) {
        const int64_t radius = filter.taps[axis].radius;
        filter.taps[axis].weights = weights;
        weights[0] = 1;
        if (radius > 0)
            find_weights(world, weights, radius, &responses[axis], filter.border,
                         image->size[axis]);
        weights += radius + 1;
    }
    if (world->engine->filter)
        world->engine->filter(world, &filter);
    else
        filter_on_cpu(world, &filter, convolver);
    return filter.to;
}

/* ---- The two filters ---- */

const RtImage *rt_blur(RtWorker *w, int line, const RtImage *image, Border border, double sigma,
                       const RtCell *fill, const RtConvolver *convolver)
{
    RtWorld *world = worker_of(w)->world;
    if (!(sigma >= 0 && isfinite(sigma)))
        world_fail(world, line,
                   "`blur` was given a σ of %g, but it must be finite and not negative", sigma);
    Response responses[MAX_DIM] = {0};
    for (int axis = 0; axis < image->dim; axis++) {
        double step = 0;
        for (int i = 0; i < image->dim; i++)
            step = hypot(step, image->axes[i][axis]);
        const double spread = fmin(sigma / step, 0x1p90); /* no wider one gives other weights */
        responses[axis] = (Response){floor(4 * spread + 0.5), .spread = spread};
    }
    return apply(world, line, (Filter){image, .border = border, fill}, responses, convolver);
}

static double kernel_at(Kernel kernel, int distance)
{
    double polynomial[MAX_KERNEL_DEGREE + 1] = {0};
    if (distance < kernel_support(kernel))
        kernel_weight(kernel, 0, kernel_support(kernel) - 1 - distance, polynomial);
    return polynomial[0];
}

/* At the samples a kernel is a·u² + b·u + c, where u = z + 1/z and z shifts by one. Its inverse has
 * a partial fraction for each root u, whose response is an exponential in the z that gives it. */
static Response inverse_of(Kernel kernel, double epsilon)
{
    const double a = kernel_at(kernel, 2), b = kernel_at(kernel, 1);
    const double c = kernel_at(kernel, 0) - 2 * a;
    const double q = -(b + sqrt(b * b - 4 * a * c)) / 2;
    Response r = {0};
    for (int i = 0; i < (a != 0) + (b != 0); i++) {
        const double u = i == 0 ? c / q : q / a, z = 2 / (u + copysign(sqrt(u * u - 4), u));
        r.poles[i] = z;
        r.gains[i] = z / (z * z - 1) / (2 * a * u + b);
        r.radius = fmax(r.radius, ceil(log(epsilon / 2) / log(fabs(z))));
    }
    return r;
}

const RtImage *rt_prefilter(RtWorker *w, int line, const RtImage *image, Border border,
                            Kernel kernel, const RtConvolver *convolver)
{
    const Response r = inverse_of(kernel, w->program->use_double ? DBL_EPSILON : FLT_EPSILON);
    return apply(worker_of(w)->world, line, (Filter){image, .border = border},
                 (Response[]){r, r, r}, convolver);
}
