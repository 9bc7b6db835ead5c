/* ../vr-lite.diderot, with gage.  Options: -res N, -vol FILE, -opacity X, -o FILE. */
#include "common.h"

int main(int argc, char **argv)
{
    (void)argc;
    const int res = atoi(option(argv, "-res", "640"));
    const double opacity = atof(option(argv, "-opacity", "0.35"));
    const double eye[3] = {330, 450, 160}, at[3] = {0, -10, 5};
    const double depth = 150, step = 0.5, valLo = 40, valHi = 110, shine = 30;
    const double colourLo[3] = {0.9, 0.55, 0.4}, colourHi[3] = {1, 0.95, 0.85};
    const Camera cam = camera(eye, at, 24);

    /* Two contexts, so that the gradient is only paid for where it is needed. */
    Nrrd *vol = load(option(argv, "-vol", "../data/ch2.nrrd"));
    Probe pv = probe_bspline(vol, (int[]){gageSclValue, 0});
    Probe pg = probe_bspline(vol, (int[]){gageSclGradVec, 0});
    const double *val = answer(pv, gageSclValue), *grad = answer(pg, gageSclGradVec);

    float *out = malloc(sizeof *out * 4 * res * res);
    for (int row = 0; row < res; row++)
        for (int col = 0; col < res; col++) {
            double dir[3], halfway[3], rgb[3] = {0, 0, 0}, transp = 1;
            ray_direction(&cam, res, row, col, dir);
            ELL_3V_SUB(halfway, cam.light, dir);
            normalize(halfway);
            for (int n = 0; n * step <= 2 * depth && transp >= 0.01; n++) {
                double p[3], x[3], normal[3];
                ELL_3V_SCALE_ADD2(p, 1, eye, cam.dist - depth + n * step, dir);
                if (!inside(pv, p, x))
                    continue;
                gageProbe(pv.ctx, x[0], x[1], x[2]);
                if (*val <= valLo)
                    continue;
                gageProbe(pg.ctx, x[0], x[1], x[2]);
                double ramp = clamp(0, 1, (*val - valLo) / (valHi - valLo));
                double alpha = opacity * ramp, s = -1 / (ELL_3V_LEN(grad) + 0.001);
                ELL_3V_SCALE(normal, s, grad);
                double diffuse = clamp(0, 1, ELL_3V_DOT(normal, cam.light));
                double specular = pow(clamp(0, 1, ELL_3V_DOT(normal, halfway)), shine);
                for (int c = 0; c < 3; c++)
                    rgb[c] += transp * alpha *
                              (0.3 * specular +
                               (0.15 + 0.75 * diffuse) * AIR_LERP(ramp, colourLo[c], colourHi[c]));
                transp *= 1 - alpha;
            }
            ELL_4V_SET(out + 4 * ((size_t)row * res + col), rgb[0], rgb[1], rgb[2], 1 - transp);
        }
    save(option(argv, "-o", "rgba.nrrd"), out, 3, (size_t[]){4, res, res});
    return 0;
}
