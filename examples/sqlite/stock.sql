CREATE TABLE stock (sku TEXT, name TEXT, qty INTEGER, price REAL);
INSERT INTO stock VALUES
  ('007', 'Bolt, 6" long', 3, 0.25),
  ('012', 'Washer', 250, 0.02),
  ('031', 'Hinge', 0, 4.5);
