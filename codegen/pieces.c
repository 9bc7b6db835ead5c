/* codegen/pieces.c: cutting a long function of packets into pieces, each a C function.
 *
 * A C compiler's time grows faster than a function does, and only whole functions can be compiled
 * side by side. A piece is an arm or a loop's body that is long, and shares few values with the
 * code round it. Those go through a struct, since a sample that an outer probe kept may be unset,
 * and clang takes the passing of an unset argument to be unreachable. */
#include "codegen/emit.h"
#include "simple/edit.h"

/* Lengths are in instructions. A piece has this many for each value that it shares, so that the
 * copying costs little. */
enum { LEAST_FUNCTION = 2500, LEAST_PIECE = 500, LENGTH_PER_MEMBER = 24 };

/* A variable of the caller's, which has the same name in the struct. */
typedef struct {
    const char *type, *name;
    bool in, out;
} Member;

typedef struct {
    Block *block;
    int id;
    LIST(Member) members;
    LIST(const Inst *) repeated; /* early instructions that cost less to repeat than to pass */
} Piece;

/* ---- What a piece shares ---- */

typedef struct {
    Emitter *e;
    Piece *piece;
    Table seen; /* by name */
    bool stuck; /* it uses something that cannot be passed */
} Survey;

static bool is_first_sight(Survey *s, const char *name)
{
    void **seen = table_place(s->e->p->arena, &s->seen, name, strlen(name));
    const bool first = !*seen;
    *seen = s;
    return first;
}

static void share(Survey *s, Member member)
{
    if (is_first_sight(s, member.name))
        LIST_PUSH(s->e->p->arena, s->piece->members, member);
}

static bool is_made_inside(const Survey *s, const Value *v)
{
    const Block *block = s->piece->block;
    return !value_is_literal(v) && !s->e->early[v->id] && block_contains(block, value_block(v)) &&
           !(v->kind == VALUE_PARAM && v->block == block);
}

static void note_use(Value **use, void *survey)
{
    Survey *s = survey;
    Emitter *e = s->e;
    const Value *v = *use;
    if (value_is_literal(v) || is_made_inside(s, v) || !is_first_sight(s, operand(e, v)))
        return;
    const bool repeats =
        e->early[v->id] && v->def && (v->def->op == OP_GLOBAL || op_is(v->def->op, GEOMETRY));
    if (repeats || value_is(v, OP_DIV)) /* a sum may divide for itself: see emit_sum */
        ir_visit_uses(v->def, note_use, s);
    if (repeats)
        LIST_PUSH(e->p->arena, s->piece->repeated, v->def);
    else
        LIST_PUSH(e->p->arena, s->piece->members,
                  (Member){c_type_of(e, v), operand(e, v), .in = true});
    s->stuck |= v->type == TY_STENCIL;
}

static void note_early_state(Inst *inst, void *survey)
{
    Survey *s = survey;
    if (has_early_grid(s->e, inst))
        share(s, (Member){"Grid", grid_name(s->e, inst), .in = true});
    if (has_patience(inst))
        share(s, (Member){"Patience", patience_name(s->e, inst), .in = true, .out = true});
}

static Piece *piece_if_worthwhile(Emitter *e, Block *block, int length)
{
    Piece *piece = NEW(e->p->arena, Piece);
    piece->block = block;
    Survey s = {.e = e, .piece = piece};
    ir_visit_uses_from(block, block->first, note_use, &s);
    block_walk(block, note_early_state, &s);
    FOR_EACH (v, block->yields)
        if (is_made_inside(&s, v))
            share(&s, (Member){c_type_of(e, v), operand(e, v), .out = true});
    return s.stuck || piece->members.count * LENGTH_PER_MEMBER > length ? NULL : piece;
}

/* ---- Writing them ---- */

/* A copy of a member would only be spilled again. */
const char *variable(Emitter *e, const char *name)
{
    return table_get(&e->borrowed, name, strlen(name)) ? FORMAT(e, "shared->%s", name) : name;
}

static void emit_piece(Emitter *e, const Piece *piece)
{
    write_line(&e->out, "struct shared%d {", piece->id);
    FOR_EACH (m, piece->members)
        write_line(&e->out, "    %s %s;", m.type, m.name);
    write_line(&e->out, "};\n");

    write_open(&e->out,
               "static __attribute__((noinline)) void piece%d(" PACKET_PARAMS
               ", struct shared%d *restrict shared)",
               piece->id, piece->id);
    FOR_EACH (m, piece->members)
        if (m.in)
            *table_place(e->p->arena, &e->borrowed, m.name, strlen(m.name)) = e;
    FOR_EACH (inst, piece->repeated)
        emit_inst(e, inst);
    emit_block(e, piece->block);
    FOR_EACH (m, piece->members)
        if (!m.in)
            write_line(&e->out, "shared->%s = %s;", m.name, m.name);
    write_close(&e->out);
    e->borrowed = (Table){0};
}

bool emit_call_if_piece(Emitter *e, const Block *block)
{
    const Piece *piece = e->packets ? table_get(&e->pieces, &block, sizeof(Block *)) : NULL;
    if (!piece)
        return false;
    const char *shared = FORMAT(e, "shared%d", piece->id);
    write_line(&e->out, "struct %s %s;", shared, shared);
    FOR_EACH (m, piece->members)
        if (m.in)
            write_line(&e->out, "%s.%s = %s;", shared, m.name, variable(e, m.name));
    write_line(&e->out, "piece%d(w, batch, rows, %s, &%s);", piece->id, e->live, shared);
    FOR_EACH (m, piece->members) {
        if (!m.in)
            write_line(&e->out, "const %s %s = %s.%s;", m.type, m.name, shared, m.name);
        else if (m.out)
            write_line(&e->out, "%s = %s.%s;", variable(e, m.name), shared, m.name);
    }
    return true;
}

/* ---- Choosing them, from the inside out ---- */

typedef struct {
    int length;  /* of what is not in pieces */
    bool rooted; /* it uses variables of the loop over packets */
} Size;

static int length_of(const Emitter *e, const Inst *inst)
{
    return is_early(e, inst) ? 0 : inst->results.count > 1 ? 1 + inst->results.count : 1;
}

static bool is_rooted(const Inst *inst)
{
    return inst->op == OP_LEAP || op_is(inst->op, PATCHING) || reads_neighbour_in_turn(inst) ||
           (inst->op == OP_REPLACE && inst->attr.original);
}

static Size cut_within(Emitter *e, Block *block)
{
    Size size = {0};
    FOR_EACH_INST (inst, block) {
        for (int i = 0; i < 2 && inst->blocks[i]; i++) {
            const Size inner = cut_within(e, inst->blocks[i]);
            size.length += inner.length;
            size.rooted |= inner.rooted;
        }
        size.length += length_of(e, inst);
        size.rooted |= is_rooted(inst);
    }
    const bool may_be_cut = block->owner && !size.rooted && size.length >= LEAST_PIECE;
    Piece *piece = may_be_cut ? piece_if_worthwhile(e, block, size.length) : NULL;
    if (piece) {
        piece->id = ++e->masks;
        emit_piece(e, piece);
        *table_place(e->p->arena, &e->pieces, &block, sizeof(Block *)) = piece;
        size.length = piece->members.count;
    }
    return size;
}

static int whole_length(const Emitter *e, const Block *block)
{
    int length = 0;
    FOR_EACH_INST (inst, block) {
        length += length_of(e, inst);
        for (int i = 0; i < 2 && inst->blocks[i]; i++)
            length += whole_length(e, inst->blocks[i]);
    }
    return length;
}

void emit_pieces(Emitter *e, Function *f)
{
    if (whole_length(e, f->body) >= LEAST_FUNCTION)
        cut_within(e, f->body);
}
