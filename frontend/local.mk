libcompiler_a_SOURCES += \
    %D%/ast.h %D%/builtins.def %D%/frontend.h \
    %D%/types.c %D%/types.h \
    %D%/parser.y %D%/lexer.l %D%/parsing.h %D%/syntax.h \
    %D%/document.c %D%/document.h %D%/mending.c %D%/modules.c %D%/symbols.c \
    %D%/foreign.c %D%/parse.c %D%/recovery.c %D%/syntax_errors.c %D%/tokens.c \
    %D%/spelling.c %D%/spelling.h \
    %D%/checker.h %D%/check.c %D%/check_aggregate.c %D%/check_call.c \
    %D%/check_comprehension.c %D%/check_expr.c %D%/check_function.c \
    %D%/check_literal.c %D%/check_others.c %D%/check_outline.c %D%/check_reduction.c \
    %D%/check_stmt.c %D%/check_strand.c %D%/check_type.c %D%/staged.c \
    %D%/sizes.c %D%/suspects.c %D%/usage.c \
    %D%/coerce.c %D%/fixed.c %D%/flow.c %D%/fold.c %D%/hints.c %D%/loads.c %D%/scope.c \
    %D%/overloads.c %D%/overloads.h %D%/rules.c
BUILT_SOURCES += %D%/parser.h

check_PROGRAMS += tests/unit/frontend
TESTS += tests/unit/frontend
tests_unit_frontend_LDADD = $(UNIT_LIBS)
