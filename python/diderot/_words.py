"""The language's words, for highlighting and completion. tests/test_highlighting.py holds them to the compiler's."""

# By the versions that reserve them.
KEYWORDS = {
    ("1.0", "2.0", "2.1"): """continue die else foreach function if in input new output print return stabilize strand
        update""".split(),
    ("1.0",): "global initially load".split(),
    ("2.0", "2.1"): "const create_array create_collection initialize load_image load_sequence start".split(),
    ("2.1",): "break import while".split(),
    (): ["actor"],  # the old spelling of `strand`, which is read but never offered
}
TYPES = {
    ("1.0", "2.0", "2.1"): "bool field image int kernel real string tensor vec2 vec3 vec4".split(),
    ("2.0", "2.1"): "mat2 mat3 mat4".split(),
}
LITERALS = "false identity inf nan true zeros".split()

VALUES = "bspln3 bspln5 c1tent c2ctmr c2tent c4hexic ctmr nearest pi tent".split()
FUNCTIONS = """abs acos all asin atan atan2 axes blur border cbrt ceil clamp clerp convolve cos cosh cross curl det div
    dot erf erfc evals evecs exists exp floor fmod grad grid histogram inside inv isfinite isnan length lerp log log10
    log2 max mean median min mirror modulate normalize numActive numStable numStrands origin outer position pow
    prefilter product random round sample sign sin sinh size solve sort sphere sqrt sum tan tanh trace transpose trunc
    wrap""".split()

LETTER = "a-zA-ZΆΈ-ΊΌΎ-ΡΣ-ϵϷ-Ͽ"
NAME_PART = f"[{LETTER}0-9_']"
NAME = f"[{LETTER}]{NAME_PART}*"
