# Writes each file as a C string named embedded_STEM. The files are joined at run time, so their
# #include lines are dropped; a #line keeps the driver's messages true to them.

FNR == 1 {
    stem = FILENAME
    sub(/.*\//, "", stem)
    sub(/\..*/, "", stem)
    printf "%sstatic const char embedded_%s[] =\n", (NR > 1 ? ";\n\n" : ""), stem
    printf "    \"#line 1 \\\"%s\\\"\\n\"\n", FILENAME
}

/^#include/ { $0 = "" }

{
    gsub(/[\\"?]/, "\\\\&")
    printf "    \"%s\\n\"\n", $0
}

END { print ";" }
