/* runtime/files/figures.h: an output seen as points, lines or triangles. */
#ifndef RUNTIME_FILES_FIGURES_H
#define RUNTIME_FILES_FIGURES_H

#include "runtime/files/writer.h"

/* Its values are positions, and a strand has only one. */
bool holds_points(const Writer *w);

/* Sequences of positions, dynamic or fixed: one for each strand, or a global's. */
bool holds_lines(const Writer *w);

/* Its values are of the type `vec3[3]`, whether or not they are in sequences. */
bool holds_triangles(const Writer *w);

typedef struct {
    double at[MAX_DIM]; /* a vec2 has a z of 0 */
} Point;

/* All the positions, in order. */
int64_t point_count(const OutputArray *array);

/* In millimetres and RAS, as tracts are kept. */
Point point_in_ras(const Writer *w, int64_t index);

typedef struct {
    int64_t first, count; /* of points */
} Line;

/* Formats of lines leave out those with no points. */
int64_t line_count(const OutputArray *array);
int64_t filled_line_count(const OutputArray *array);
Line line_at(const OutputArray *array, int64_t index);

/* Fails if a point is not finite; formats of tracts use such points as marks. */
bool check_tracts(const Writer *w);

/* Triangles that share their equal vertices. Those with two equal vertices are left out. */
typedef struct {
    int32_t vertex_count, triangle_count;
    int32_t *vertices; /* each one's point */
    int32_t (*triangles)[3];
} Mesh;

/* Joins the output's triangles, and has `put` write them. */
bool write_mesh(const Writer *w, FILE *to, void (*put)(const Writer *, FILE *, const Mesh *));

/* "SPACE=RAS" or "SPACE=LPS", by which 3D Slicer places a model; "" if the run has no space. */
const char *space_remark(const Writer *w);

/* A point as a model's file has it: in the run's space, but in RAS rather than LAS. */
Point point_in_model(const Writer *w, int64_t index);

/* Stores `value` as a sample of `type` in that byte order. */
void put_number(FILE *to, long double value, SampleType type, bool big_endian);
void put_point(FILE *to, Point point, SampleType type, bool big_endian);

#endif
