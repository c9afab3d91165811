"""Features and views of ultrasonic pulses and impact sounds."""
