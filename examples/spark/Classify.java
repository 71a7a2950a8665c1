import cancer.Model;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.api.java.UDF1;

/** A Spark function from a row of features to its label. Spark sends the model to its executors. */
public class Classify implements UDF1<Row, String> {
    private final Model model = Model.load();

    @Override
    public String call(Row features) {
        double[] x = new double[features.size()];
        for (int i = 0; i < x.length; i++) {
            x[i] = features.isNullAt(i) ? Double.NaN : features.getDouble(i);
        }
        return model.label(model.predict(x));
    }
}
