/* ../illust-vr.diderot, with gage.  Options: -res N, -vol FILE, -cmap FILE, -o FILE. */
#include "common.h"

/* Bilinear lookup in an axis-aligned float colour map. */
static void lookup(const Nrrd *map, double u, double v, double rgb[3])
{
    double x = (u - map->spaceOrigin[0]) / map->axis[1].spaceDirection[0];
    double y = (v - map->spaceOrigin[1]) / map->axis[2].spaceDirection[1];
    size_t i = (size_t)x, j = (size_t)y, stride = 3 * map->axis[1].size;
    const float *a = (const float *)map->data + 3 * i + stride * j, *b = a + stride;
    for (int c = 0; c < 3; c++)
        rgb[c] = AIR_LERP(y - j, AIR_LERP(x - i, a[c], a[c + 3]), AIR_LERP(x - i, b[c], b[c + 3]));
}

int main(int argc, char **argv)
{
    (void)argc;
    const int res = atoi(option(argv, "-res", "480"));
    const double eye[3] = {450, 170, 330}, at[3] = {0, -18, 10};
    const double depth = 100, step = 0.375, iso = 98, thick = 1.2, opacity = 0.6;
    const double kmax = 0.6, contour = 0.7;
    const double cool[3] = {0.25, 0.3, 0.5}, hot[3] = {1.1, 1.05, 0.95};
    const Camera cam = camera(eye, at, 19);

    /* Two contexts, so that the Hessian is only paid for where it is needed. */
    Nrrd *vol = load(option(argv, "-vol", "../data/ch2bet.nrrd"));
    Nrrd *cmap = load(option(argv, "-cmap", "../data/curvature-map.nrrd"));
    Probe pg = probe_bspline(vol, (int[]){gageSclValue, gageSclGradVec, 0});
    Probe ph = probe_bspline(vol, (int[]){gageSclHessian, 0});
    const double *val = answer(pg, gageSclValue), *grad = answer(pg, gageSclGradVec);
    const double *H = answer(ph, gageSclHessian);

    float *out = malloc(sizeof *out * 4 * res * res);
    for (int row = 0; row < res; row++)
        for (int col = 0; col < res; col++) {
            double dir[3], rgb[3] = {0, 0, 0}, transp = 1;
            ray_direction(&cam, res, row, col, dir);
            for (double t = cam.dist - depth; t <= cam.dist + depth && transp >= 0.01; t += step) {
                double p[3], x[3], normal[3], P[9], PH[9], G[9], Gd[3], Pd[3], colour[3];
                ELL_3V_SCALE_ADD2(p, 1, eye, t, dir);
                if (!inside(pg, p, x))
                    continue;
                gageProbe(pg.ctx, x[0], x[1], x[2]);
                double slope = ELL_3V_LEN(grad) + 0.001;
                double alpha = opacity * (1 - fabs(*val - iso) / (thick * AIR_MIN(slope, 20)));
                if (alpha <= 0)
                    continue;
                gageProbe(ph.ctx, x[0], x[1], x[2]);
                ELL_3V_SCALE(normal, -1 / slope, grad);
                for (int i = 0; i < 9; i++)
                    P[i] = (i % 4 == 0) - normal[i / 3] * normal[i % 3];
                ELL_3M_MUL(PH, P, H);
                ELL_3M_MUL(G, PH, P);
                ELL_3M_SCALE(G, -1 / slope, G);
                double trace = ELL_3M_TRACE(G), norm = ELL_3M_FROB(G);
                double spread = sqrt(AIR_MAX(0, 2 * norm * norm - trace * trace));
                lookup(cmap, clamp(-1, 1, (trace + spread) / 2 / kmax),
                       clamp(-1, 1, (trace - spread) / 2 / kmax), colour);
                ELL_3MV_MUL(Gd, G, dir);
                ELL_3MV_MUL(Pd, P, dir);
                double w =
                    clamp(0, 1, contour * ELL_3V_DOT(dir, Gd) / (ELL_3V_DOT(dir, Pd) + 0.001));
                double ink = clamp(
                    0, 1, 0.5 + 5 * (fabs(ELL_3V_DOT(normal, dir)) - sqrt(w * (2 - w) + 0.001)));
                double warm = (1 + ELL_3V_DOT(normal, cam.light)) / 2;
                double fade = AIR_AFFINE(cam.dist - depth, t, cam.dist + depth, 1.15, 0.45);
                for (int c = 0; c < 3; c++)
                    rgb[c] += transp * alpha * fade * (0.15 + 0.85 * ink) * colour[c] *
                              AIR_LERP(warm * warm, cool[c], hot[c]);
                transp *= 1 - alpha;
            }
            ELL_4V_SET(out + 4 * ((size_t)row * res + col), rgb[0], rgb[1], rgb[2], 1 - transp);
        }
    save(option(argv, "-o", "rgba.nrrd"), out, 3, (size_t[]){4, res, res});
    return 0;
}
