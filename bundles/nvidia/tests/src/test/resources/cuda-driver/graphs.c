/* Graphs. A node can wait only for older ones, so the order of adding is an order to run them in. */
#include "standin.h"

#define MOST_NODES 64

struct CUgraphNode_st {
    struct object is;
    CUgraph graph;
    struct work work;
    bool after[MOST_NODES];
};

/* A graph inside a child node or an executable is of kind NODE: it belongs to that, and cannot be destroyed. */
struct CUgraph_st {
    struct object is;
    int count;
    CUgraphNode nodes[MOST_NODES];
};

struct CUgraphExec_st {
    struct object is;
    CUgraph graph;
};

#define USE_GRAPH(graph) REQUIRE(is_live(graph, GRAPH) || is_live(graph, NODE), violation("a stale graph"))

#define USE_NODE(node, expected) \
    REQUIRE(is_live(node, NODE), violation("a stale node")); \
    REQUIRE(node->work.what == expected, CUDA_ERROR_INVALID_VALUE)

CUgraph new_graph(void) { return make(GRAPH, sizeof(struct CUgraph_st)); }

static CUgraphNode add(CUgraph graph, struct work work) {
    if (graph->count == MOST_NODES) abort();
    CUgraphNode node = graph->nodes[graph->count++] = make(NODE, sizeof *node);
    node->graph = graph;
    node->work = work;
    return node;
}

void append_to_graph(CUgraph graph, struct work work) {
    CUgraphNode node = add(graph, work);
    if (graph->count > 1) node->after[graph->count - 2] = true;
}

static CUgraph copy_of(CUgraph graph, enum kind kind) {
    CUgraph copy = make(kind, sizeof *copy);
    for (int i = 0; i < graph->count; i++) {
        CUgraphNode node = add(copy, graph->nodes[i]->work);
        memcpy(node->after, graph->nodes[i]->after, sizeof node->after);
        if (node->work.what == CHILD) node->work.graph = copy_of(node->work.graph, NODE);
    }
    return copy;
}

static void destroy(CUgraph graph) {
    bury(graph);
    for (int i = 0; i < graph->count; i++) {
        bury(graph->nodes[i]);
        if (graph->nodes[i]->work.what == CHILD) destroy(graph->nodes[i]->work.graph);
    }
}

void run_graph(CUgraph graph) {
    for (int i = 0; i < graph->count; i++) perform(&graph->nodes[i]->work);
}

static int index_in(CUgraph graph, CUgraphNode node) {
    for (int i = 0; i < graph->count; i++)
        if (graph->nodes[i] == node) return i;
    return -1;
}

static CUresult add_after(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count, struct work work) {
    USE_GRAPH(graph);
    bool waits[MOST_NODES] = {0};
    for (size_t i = 0; i < count; i++) {
        int index = index_in(graph, after[i]);
        REQUIRE(index >= 0 && !waits[index], CUDA_ERROR_INVALID_VALUE);
        waits[index] = true;
    }
    *node = add(graph, work);
    memcpy((*node)->after, waits, sizeof waits);
    return CUDA_SUCCESS;
}

CUresult cuGraphCreate(CUgraph *graph, unsigned flags) {
    ENTER_CONTEXT();
    REQUIRE(flags == 0, CUDA_ERROR_INVALID_VALUE);
    *graph = new_graph();
    return CUDA_SUCCESS;
}

CUresult cuGraphClone(CUgraph *copy, CUgraph graph) {
    ENTER_CONTEXT();
    USE_GRAPH(graph);
    *copy = copy_of(graph, GRAPH);
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph) {
    ENTER_CONTEXT();
    USE(graph, GRAPH);
    destroy(graph);
    return CUDA_SUCCESS;
}

static bool read_copy(const CUDA_MEMCPY3D *copy, struct work *work) {
    *work = (struct work){
        .what = COPY, .to = (char *)copy->dstDevice, .from = (char *)copy->srcDevice, .bytes = copy->WidthInBytes};
    return copy->srcMemoryType == CU_MEMORYTYPE_UNIFIED && copy->dstMemoryType == CU_MEMORYTYPE_UNIFIED &&
           copy->Height == 1 && copy->Depth == 1 && work->bytes > 0 && is_allocated(work->to, work->bytes) &&
           is_allocated(work->from, work->bytes);
}

static bool read_fill(const CUDA_MEMSET_NODE_PARAMS *fill, struct work *work) {
    *work = (struct work){.what = FILL, .to = (char *)fill->dst, .value = fill->value, .bytes = fill->width};
    return fill->elementSize == 1 && fill->height == 1 && fill->value <= 0xff && work->bytes > 0 &&
           is_allocated(work->to, work->bytes);
}

CUresult cuGraphAddMemcpyNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                              const CUDA_MEMCPY3D *copy, CUcontext context) {
    ENTER_CONTEXT();
    struct work work;
    REQUIRE(context == current() && read_copy(copy, &work), CUDA_ERROR_INVALID_VALUE);
    return add_after(node, graph, after, count, work);
}

CUresult cuGraphAddMemsetNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                              const CUDA_MEMSET_NODE_PARAMS *fill, CUcontext context) {
    ENTER_CONTEXT();
    struct work work;
    REQUIRE(context == current() && read_fill(fill, &work), CUDA_ERROR_INVALID_VALUE);
    return add_after(node, graph, after, count, work);
}

CUresult cuGraphAddChildGraphNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count, CUgraph child) {
    ENTER_CONTEXT();
    USE_GRAPH(child);
    return add_after(node, graph, after, count, (struct work){.what = CHILD, .graph = copy_of(child, NODE)});
}

CUresult cuGraphAddHostNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count,
                            const CUDA_HOST_NODE_PARAMS *call) {
    ENTER_CONTEXT();
    return add_after(node, graph, after, count,
                     (struct work){.what = HOST_CALL, .host_function = call->fn, .data = call->userData});
}

CUresult cuGraphHostNodeSetParams(CUgraphNode node, const CUDA_HOST_NODE_PARAMS *call) {
    ENTER_CONTEXT();
    USE_NODE(node, HOST_CALL);
    node->work.host_function = call->fn;
    node->work.data = call->userData;
    return CUDA_SUCCESS;
}

CUresult cuGraphMemcpyNodeSetParams(CUgraphNode node, const CUDA_MEMCPY3D *copy) {
    ENTER_CONTEXT();
    USE_NODE(node, COPY);
    return read_copy(copy, &node->work) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGraphMemsetNodeSetParams(CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS *fill) {
    ENTER_CONTEXT();
    USE_NODE(node, FILL);
    return read_fill(fill, &node->work) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode node, CUgraph *graph) {
    ENTER_CONTEXT();
    USE_NODE(node, CHILD);
    *graph = node->work.graph;
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType *type) {
    static const CUgraphNodeType types[] = {
        [COPY] = CU_GRAPH_NODE_TYPE_MEMCPY,    [FILL] = CU_GRAPH_NODE_TYPE_MEMSET, [LAUNCH] = CU_GRAPH_NODE_TYPE_KERNEL,
        [HOST_CALL] = CU_GRAPH_NODE_TYPE_HOST, [CHILD] = CU_GRAPH_NODE_TYPE_GRAPH};
    ENTER_CONTEXT();
    USE_NODE(node, node->work.what);
    *type = types[node->work.what];
    return CUDA_SUCCESS;
}

enum { ALL = -1, ROOTS = -2 };

/* Lists all nodes, the roots, or those that wait for the node at an index. */
static CUresult list(CUgraph graph, int which, CUgraphNode *nodes, size_t *count) {
    USE_GRAPH(graph);
    REQUIRE(!nodes || *count > 0, CUDA_ERROR_INVALID_VALUE);
    size_t found = 0;
    for (int i = 0; i < graph->count; i++) {
        const bool *after = graph->nodes[i]->after;
        if (which == ROOTS ? memchr(after, true, MOST_NODES) != NULL : which != ALL && !after[which]) continue;
        if (nodes && found < *count) nodes[found] = graph->nodes[i];
        found++;
    }
    if (!nodes || found < *count) *count = found;
    return CUDA_SUCCESS;
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count) {
    ENTER_CONTEXT();
    return list(graph, ALL, nodes, count);
}

CUresult cuGraphGetRootNodes(CUgraph graph, CUgraphNode *nodes, size_t *count) {
    ENTER_CONTEXT();
    return list(graph, ROOTS, nodes, count);
}

#undef cuGraphNodeGetDependentNodes
CUresult cuGraphNodeGetDependentNodes(CUgraphNode node, CUgraphNode *nodes, size_t *count) {
    ENTER_CONTEXT();
    USE_NODE(node, node->work.what);
    return list(node->graph, index_in(node->graph, node), nodes, count);
}

#if VERSION >= 12030
CUresult cuGraphNodeGetDependentNodes_v2(CUgraphNode node, CUgraphNode *nodes, CUgraphEdgeData *edges, size_t *count) {
    REQUIRE(nodes || !edges, CUDA_ERROR_INVALID_VALUE);
    if (edges) memset(edges, 0, *count * sizeof *edges);
    return cuGraphNodeGetDependentNodes(node, nodes, count);
}
#endif

CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph, unsigned long long flags) {
    ENTER_CONTEXT();
    USE_GRAPH(graph);
    *executable = make(EXECUTABLE, sizeof **executable);
    (*executable)->graph = copy_of(graph, NODE);
    return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
    ENTER_CONTEXT();
    USE(executable, EXECUTABLE);
    return enqueue(stream, (struct work){.what = CHILD, .graph = executable->graph});
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
    ENTER_CONTEXT();
    USE(executable, EXECUTABLE);
    bury(executable);
    destroy(executable->graph);
    return CUDA_SUCCESS;
}
