package portgui;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Gives the tensors of a model their ids, and lets those that never live together share a slot. */
final class Layout {
    private static final int TILE_VALUES = 1 << 16; // of the largest tensor, to stay in cache
    private static final int LARGEST_TILE = 512;

    private final List<Integer> slots = new ArrayList<>(); // by id
    private final List<Integer> slotSizes = new ArrayList<>();
    private int largest = 1;
    private long bytes;

    Tensor newTensor(int[] shape) {
        Tensor tensor = new Tensor(shape, slots.size(), null);
        slots.add(0);
        largest = Math.max(largest, tensor.size);
        requireHeap(2L * Float.BYTES * tensor.size);
        return tensor;
    }

    /** Plans one graph. Each of its stages reads reads[i] and writes writes[i]. */
    void plan(List<Tensor[]> reads, List<Tensor[]> writes) {
        Map<Integer, Integer> lastUse = new HashMap<>();
        for (int stage = 0; stage < reads.size(); stage++) {
            for (Tensor tensor : reads.get(stage)) {
                lastUse.put(tensor.id, stage);
            }
        }
        Deque<Integer> free = new ArrayDeque<>();
        for (int stage = 0; stage < reads.size(); stage++) {
            for (Tensor tensor : writes.get(stage)) {
                place(tensor, free);
            }
            for (Tensor tensor : reads.get(stage)) {
                if (tensor.constant == null && lastUse.remove(tensor.id, stage)) {
                    free.push(slots.get(tensor.id));
                }
            }
        }
    }

    private void place(Tensor tensor, Deque<Integer> free) {
        if (free.isEmpty()) {
            free.push(slotSizes.size());
            slotSizes.add(0);
        }
        int slot = free.pop();
        int growth = Math.max(0, tensor.size - slotSizes.get(slot));
        slots.set(tensor.id, slot);
        slotSizes.set(slot, slotSizes.get(slot) + growth);
        reserve(2L * Float.BYTES * growth); // flat and planar
    }

    /** Counts memory that a run will take, and refuses a model that cannot fit the heap. */
    void reserve(long more) {
        requireHeap(more);
        bytes += more;
    }

    /** The same for memory that is shared between steps, or is taken only at worst. */
    void requireHeap(long more) {
        long heap = Runtime.getRuntime().maxMemory();
        if (more > heap - bytes) {
            throw new IllegalArgumentException("it needs more working memory than the "
                    + (heap >> 20) + " MB that this JVM may use (see -Xmx)");
        }
    }

    /** How many samples go through the graph together. */
    int tile() {
        return Math.max(1, Math.min(LARGEST_TILE, TILE_VALUES / largest));
    }

    int[] slots() {
        int[] result = new int[slots.size()];
        for (int id = 0; id < result.length; id++) {
            result[id] = slots.get(id);
        }
        return result;
    }
}
