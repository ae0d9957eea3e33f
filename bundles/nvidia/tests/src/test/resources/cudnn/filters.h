/* The stand-in's filters. Its reordering exchanges the two halves. */

cudnnStatus_t cudnnCreateFilterDescriptor(cudnnFilterDescriptor_t *filter) {
    *filter = calloc(1, sizeof **filter);
    live++;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetFilterNdDescriptor(cudnnFilterDescriptor_t filter, cudnnDataType_t type, cudnnTensorFormat_t format,
                                         int rank, const int dimensions[]) {
    REQUIRE(rank > 2 && (type == CUDNN_DATA_INT8x32) == (format == CUDNN_TENSOR_NCHW_VECT_C), CUDNN_STATUS_BAD_PARAM);
    filter->outputs = dimensions[0];
    filter->bytes = type == CUDNN_DATA_INT8x32 ? 1 : sizeof(float);
    for (int i = 0; i < rank; i++) filter->bytes *= dimensions[i];
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnGetFilterSizeInBytes(const cudnnFilterDescriptor_t filter, size_t *bytes) {
    *bytes = filter->bytes;
    return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnDestroyFilterDescriptor(cudnnFilterDescriptor_t filter) {
    live--;
    return CUDNN_STATUS_SUCCESS;
}

static bool exchange_halves(const void *from, void *to, size_t bytes, CUstream stream) {
    size_t half = bytes / 2;
    return cuMemcpyAsync((CUdeviceptr)to + half, (CUdeviceptr)from, half, stream) == CUDA_SUCCESS &&
           cuMemcpyAsync((CUdeviceptr)to, (CUdeviceptr)from + half, half, stream) == CUDA_SUCCESS;
}

cudnnStatus_t cudnnReorderFilterAndBias(cudnnHandle_t handle, const cudnnFilterDescriptor_t filter, cudnnReorderType_t type,
                                        const void *data, void *reordered, int with_bias, const void *bias, void *reordered_bias) {
    TRUST(is_current(handle));
    REQUIRE(type == CUDNN_DEFAULT_REORDER, CUDNN_STATUS_BAD_PARAM);
    REQUIRE(exchange_halves(data, reordered, filter->bytes, handle->stream), CUDNN_STATUS_EXECUTION_FAILED);
    REQUIRE(with_bias <= 0 || exchange_halves(bias, reordered_bias, filter->outputs * sizeof(float), handle->stream),
            CUDNN_STATUS_EXECUTION_FAILED);
    return CUDNN_STATUS_SUCCESS;
}
