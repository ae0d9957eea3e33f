package org.backplane.collective.host;

/** The two FP8 formats. As in NCCL, a result that is too large becomes the largest finite value. */
enum Float8 {
    E4M3(3, 7, 0x7e),
    E5M2(2, 15, 0x7b);

    private static final int SIGN = 0x80;
    private static final int NAN = 0x7f;

    private final int fractionBits;
    private final int bias;
    private final int largest;

    Float8(int fractionBits, int bias, int largest) {
        this.fractionBits = fractionBits;
        this.bias = bias;
        this.largest = largest;
    }

    double decode(byte bits) {
        int magnitude = bits & (SIGN - 1);
        int exponent = Math.max(1, magnitude >> fractionBits);
        double value = magnitude <= largest
                ? Math.scalb((double) (magnitude - ((exponent - 1) << fractionBits)), exponent - bias - fractionBits)
                : this == E5M2 && magnitude == largest + 1 ? Double.POSITIVE_INFINITY : Double.NaN;
        return bits < 0 ? -value : value;
    }

    /** Rounds to the nearest, and a tie to even. */
    byte encode(double value) {
        if (Double.isNaN(value)) {
            return NAN;
        }
        double magnitude = Math.min(Math.abs(value), decode((byte) largest));
        int exponent = Math.max(1, Math.getExponent(magnitude) + bias);
        // With its leading one, which makes up for the exponent that is one too low. So a carry needs no case.
        int significand = (int) Math.rint(Math.scalb(magnitude, fractionBits + bias - exponent));
        int sign = Math.copySign(1, value) < 0 ? SIGN : 0;
        return (byte) (sign | (((exponent - 1) << fractionBits) + significand));
    }
}
