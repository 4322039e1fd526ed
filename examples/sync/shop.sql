-- A tiny shop.
CREATE DATABASE shop DEFAULT CHARSET utf8mb4;
USE shop;

CREATE TABLE orders (
  id BIGINT PRIMARY KEY,
  buyer VARCHAR(40) NOT NULL,
  state ENUM('placed', 'paid', 'shipped') NOT NULL,
  placed DATETIME NOT NULL
);
INSERT INTO orders VALUES
  (1, 'Li Lei', 'shipped', '2024-01-30 09:12:00'),
  (2, 'Han Meimei', 'paid', '2024-02-02 18:40:00'),
  (3, 'Lucy King', 'placed', '2024-02-03 07:05:00');

CREATE TABLE items (
  order_id BIGINT,
  product VARCHAR(40),
  price DECIMAL(10, 2) NOT NULL,
  PRIMARY KEY (order_id, product)
);
INSERT INTO items VALUES (1, 'tea', 48.00), (2, 'kettle', 199.00), (2, 'cups', 35.50), (3, 'tea', 48.00);
