package portgui;

/** All the memory that one call writes to. It grows to fit, so a warm call allocates nothing. */
final class Workspace {
    final Products products = new Products();
    final Rows spare = new Rows(); // what a step needs only while it runs
    final Buffer patches = new Buffer();
    private final Buffer[] buffers; // by tensor id

    /** Tensors with the same slot share a buffer. */
    Workspace(int[] slots) {
        Buffer[] shared = new Buffer[slots.length];
        buffers = new Buffer[slots.length];
        for (int id = 0; id < slots.length; id++) {
            if (shared[slots[id]] == null) {
                shared[slots[id]] = new Buffer();
            }
            buffers[id] = shared[slots[id]];
        }
    }

    Buffer buffer(Tensor tensor) {
        return buffers[tensor.id];
    }

    float[] flat(Tensor tensor) {
        return tensor.constant != null ? tensor.constant : buffer(tensor).flat();
    }

    float[][] planes(Tensor tensor) {
        return buffer(tensor).planes(tensor.channels);
    }

    boolean hasPlanes(Tensor tensor) {
        return tensor.constant == null && buffer(tensor).hasPlanes(tensor.channels);
    }

    float[] writeFlat(Tensor tensor, int batch) {
        return buffer(tensor).writeFlat(batch * tensor.size);
    }

    float[][] writePlanes(Tensor tensor, int batch) {
        return buffer(tensor).writePlanes(tensor.channels, batch * tensor.positions);
    }

    void copy(Tensor from, Tensor to, int batch) {
        System.arraycopy(flat(from), 0, writeFlat(to, batch), 0, batch * to.size);
    }
}
