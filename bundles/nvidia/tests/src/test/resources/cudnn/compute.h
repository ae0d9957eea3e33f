/* The stand-in's arithmetic. It follows the strides and settings in the descriptors, and knows no shape of its own. */

static int64_t offset_of(descriptor tensor, const int64_t *index) {
    int64_t offset = 0;
    for (int i = 0; i < slot(tensor, CUDNN_ATTR_TENSOR_DIMENSIONS)->count; i++)
        offset += index[i] % ALL(tensor, TENSOR_DIMENSIONS)[i] * ALL(tensor, TENSOR_STRIDES)[i];
    return offset;
}

static float load(struct job *job, int operand, const int64_t *index) {
    descriptor tensor = tensor_of(job->operation, operand);
    if (ONE(tensor, TENSOR_DATA_TYPE) == CUDNN_DATA_FLOAT) return ((float *)job->tensors[operand])[offset_of(tensor, index)];
    uint16_t bits = ((uint16_t *)job->tensors[operand])[offset_of(tensor, index)];
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    float size = exponent ? ldexpf(1024 + fraction, exponent - 25) : ldexpf(fraction, -24);
    return bits >> 15 ? -size : size;
}

static void store(struct job *job, const int64_t *index, float value) {
    descriptor tensor = tensor_of(job->operation, 2);
    if (ONE(tensor, TENSOR_DATA_TYPE) == CUDNN_DATA_FLOAT) {
        ((float *)job->tensors[2])[offset_of(tensor, index)] = value;
        return;
    }
    int exponent = fabsf(value) < 0x1p-14f ? -14 : ilogbf(value);
    uint16_t size = ((exponent + 14) << 10) + lrintf(ldexpf(fabsf(value), 10 - exponent));
    ((uint16_t *)job->tensors[2])[offset_of(tensor, index)] = (value < 0) << 15 | size;
}

/* Steps an index through its dimensions from `first` on, and returns false after the last element. */
static bool advance(int64_t *index, const int64_t *sizes, int first, int rank) {
    for (int i = rank - 1; i >= first; i--) {
        if (++index[i] < sizes[i]) return true;
        index[i] = 0;
    }
    return false;
}

/* Drops the 13 bits that TF32 lacks. */
static float in_tf32(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits &= ~0x1fffu;
    memcpy(&value, &bits, sizeof bits);
    return value;
}

static float product_at(struct job *job, const int64_t *at) {
    float sum = 0;
    for (int64_t k = 0; k < ALL(tensor_of(job->operation, 0), TENSOR_DIMENSIONS)[2]; k++)
        sum += in_tf32(load(job, 0, (int64_t[]){at[0], at[1], k})) * in_tf32(load(job, 1, (int64_t[]){at[0], k, at[2]}));
    return sum;
}

static float convolution_at(struct job *job, const int64_t *at, int rank) {
    descriptor settings = CHILD(job->operation, OPERATION_CONVOLUTION_FORWARD_CONV_DESC);
    const int64_t *input = ALL(tensor_of(job->operation, 0), TENSOR_DIMENSIONS);
    const int64_t *filter = ALL(tensor_of(job->operation, 1), TENSOR_DIMENSIONS);
    bool flipped = ONE(settings, CONVOLUTION_CONV_MODE) == CUDNN_CONVOLUTION;
    int64_t group = at[1] / (filter[0] / (input[1] / filter[1])), tap[MOST] = {at[1]};
    float sum = 0, alpha;
    do {
        int64_t from[MOST] = {at[0], group * filter[1] + tap[1]};
        bool inside = true;
        for (int i = 2; i < rank; i++) {
            from[i] = at[i] * ALL(settings, CONVOLUTION_FILTER_STRIDES)[i - 2] - ALL(settings, CONVOLUTION_PRE_PADDINGS)[i - 2] +
                      (flipped ? filter[i] - 1 - tap[i] : tap[i]) * ALL(settings, CONVOLUTION_DILATIONS)[i - 2];
            inside &= from[i] >= 0 && from[i] < input[i];
        }
        if (inside) sum += load(job, 0, from) * load(job, 1, tap);
    } while (advance(tap, filter, 1, rank));
    memcpy(&alpha, ALL(job->operation, OPERATION_CONVOLUTION_FORWARD_ALPHA), sizeof alpha);
    return alpha * sum;
}

/* Runs on a stream's thread. */
static void compute(void *argument) {
    struct job *job = argument;
    struct attribute *result = slot(tensor_of(job->operation, 2), CUDNN_ATTR_TENSOR_DIMENSIONS);
    bool narrows = ONE(engine_of(alive(job->plan)), ENGINE_GLOBAL_INDEX) == NARROWS;
    int64_t at[MOST] = {0};
    memset(job->workspace, 0x55, WORKSPACE);
    do {
        float sum = is_product(job->operation) ? product_at(job, at) : convolution_at(job, at, result->count);
        store(job, at, narrows ? roundf(sum) : sum);
    } while (advance(at, result->values, 0, result->count));
}
