package portgui;

import java.io.Serializable;

/** One primitive of a graph. Its constructor checks the node; after that it never changes. */
interface Step extends Serializable {
    void run(Workspace work, int batch);
}
