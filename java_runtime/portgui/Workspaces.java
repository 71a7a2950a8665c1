package portgui;

import java.io.Serializable;
import java.util.concurrent.atomic.AtomicReferenceArray;

/** Idle workspaces, handed out without locks. A thread mostly gets back the one it used last. */
@SuppressWarnings("serial")
final class Workspaces implements Serializable {
    private static final int PLACES = 256;
    private static final int SPACING = 16; // a cache line for each place

    private final int[] slots;
    private final transient AtomicReferenceArray<Workspace> idle =
            new AtomicReferenceArray<>(PLACES * SPACING);

    Workspaces(int[] slots) {
        this.slots = slots;
    }

    Workspace take() {
        int home = System.identityHashCode(Thread.currentThread());
        for (int i = 0; i < PLACES; i++) {
            int at = place(home + i);
            Workspace work = idle.get(at);
            if (work != null && idle.compareAndSet(at, work, null)) {
                return work;
            }
        }
        return new Workspace(slots);
    }

    void giveBack(Workspace work) {
        int home = System.identityHashCode(Thread.currentThread());
        for (int i = 0; i < PLACES; i++) {
            int at = place(home + i);
            if (idle.get(at) == null) {
                idle.lazySet(at, work); // a race here only drops a workspace
                return;
            }
        }
    }

    private static int place(int hash) {
        return (hash & (PLACES - 1)) * SPACING;
    }

    private Object readResolve() {
        return new Workspaces(slots);
    }
}
