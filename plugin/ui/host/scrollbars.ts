// @grafana/ui imports this package's default, which its CommonJS build hides one level down.
import { Scrollbars } from '../node_modules/react-custom-scrollbars-2';

export default Scrollbars;
