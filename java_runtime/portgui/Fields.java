package portgui;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/** A JSON object. Asking for a member that is absent, or of another type, is an error. */
final class Fields {
    private final Map<String, Object> members;

    Fields(Map<String, Object> members) {
        this.members = members;
    }

    static void require(boolean condition, String complaint) {
        if (!condition) {
            throw new IllegalArgumentException(complaint);
        }
    }

    boolean has(String key) {
        return members.containsKey(key);
    }

    boolean is(String key, String value) {
        return members.containsKey(key) && Objects.equals(members.get(key), value);
    }

    <T> T get(String key, Class<T> type) {
        return as(type, members.get(key), key);
    }

    <T> List<T> list(String key, Class<T> type) {
        List<T> items = new ArrayList<>();
        for (Object item : get(key, List.class)) {
            items.add(as(type, item, key));
        }
        return items;
    }

    /** The constant whose name the member spells in small letters. */
    <T extends Enum<T>> T choice(String key, T[] constants) {
        for (T constant : constants) {
            if (is(key, constant.name().toLowerCase(Locale.ROOT))) {
                return constant;
            }
        }
        throw new IllegalArgumentException("its " + key + " is not known");
    }

    int integer(String key) {
        return whole(get(key, Double.class), key);
    }

    int[] integers(String key) {
        List<Double> numbers = list(key, Double.class);
        int[] result = new int[numbers.size()];
        for (int i = 0; i < result.length; i++) {
            result[i] = whole(numbers.get(i), key);
        }
        return result;
    }

    /** The values of a tensor. Its text is let go, so a large model is not held twice. */
    float[] takeValues(String key, int count) {
        byte[] bytes = Base64.getDecoder().decode(as(String.class, members.remove(key), key));
        require(bytes.length == (long) count * Float.BYTES, "its data does not fit its shape");
        float[] values = new float[count];
        ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer().get(values);
        return values;
    }

    private static int whole(double number, String key) {
        if (number != (int) number) {
            throw new IllegalArgumentException("\"" + key + "\" is not a 32-bit integer");
        }
        return (int) number;
    }

    private static <T> T as(Class<T> type, Object value, String key) {
        if (!type.isInstance(value)) {
            throw new IllegalArgumentException("\"" + key + "\" is missing or of the wrong type");
        }
        return type.cast(value);
    }
}
