package portgui;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;

/** Multiply-add, fused where the processor can: elsewhere Math.fma is very much slower. */
final class Hardware {
    private static final boolean FUSED = hasFma();

    private Hardware() {}

    /** a * b + c. */
    static float mad(float a, float b, float c) {
        return FUSED ? Math.fma(a, b, c) : a * b + c;
    }

    private static boolean hasFma() {
        try {
            return ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
                    .getVMOption("UseFMA").getValue().equals("true");
        } catch (RuntimeException | LinkageError e) {
            return false; // another JVM, or one without its management modules
        }
    }
}
